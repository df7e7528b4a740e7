"""The stages of a check or an audit. They gather evidence, and give no verdict."""
