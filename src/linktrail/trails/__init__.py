"""Given an answer, where next? Redirects, pages, walls and portals. All of it is pure."""
