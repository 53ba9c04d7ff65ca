"""Pure numerics: arrays in, frozen dataclasses out. Nothing here touches a file."""
