"""The hop loop, which joins chains, the engine and what is already known."""
