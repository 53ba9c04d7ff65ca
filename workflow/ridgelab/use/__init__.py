"""Put a saved model to work: score it on later rows, or write it out for other tools."""
