"""Made-up posts, and the small web behind them."""
