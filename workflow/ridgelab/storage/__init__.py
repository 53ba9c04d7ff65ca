"""Files: atomic writes, Parquet with provenance, and the records that jobs pass on."""
