"""The Python API: functions on arrays, the estimators, and saved models."""
