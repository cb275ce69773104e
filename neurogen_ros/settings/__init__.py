"""The schema, put together from the options of the parts, and its loading."""
