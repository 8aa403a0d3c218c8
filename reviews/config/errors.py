class ConfigError(Exception):
    """A setting is missing or wrong. The message names the file or variable, the key and the cause."""
