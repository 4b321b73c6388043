name: shop
seeds: questions.csv

models:  # Simulated, and so free.
  large: {model: mock/0.95}
  medium: {model: mock/0.8}
  small: {model: mock/0.6}

roles:
  generator: large
  judges: [medium]
