"""What a study says in words: the report, the closing summary and the record of the run."""
