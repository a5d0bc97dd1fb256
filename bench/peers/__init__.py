"""Other people's libraries, one module each, fetched from package registries on first use."""
