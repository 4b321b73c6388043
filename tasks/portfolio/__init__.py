"""Evidence beyond one score: comparisons, robustness, exposure, scenarios and production traces."""
