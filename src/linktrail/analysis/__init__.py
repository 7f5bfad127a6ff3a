"""Every count that `top`, `report` and `bookmarks` make."""
