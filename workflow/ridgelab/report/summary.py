def summarise(a,b): return str(list(b))
