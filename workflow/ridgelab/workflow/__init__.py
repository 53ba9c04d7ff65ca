"""Keys, running a step, publishing and progress. Nothing here knows of regression."""
