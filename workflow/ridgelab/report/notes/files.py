"""Notes on how a file was read."""


def unconverted(text: str) -> str:
    return text
