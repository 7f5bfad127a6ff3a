"""Platform exports as tables of posts."""
