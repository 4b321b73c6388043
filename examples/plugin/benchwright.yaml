# Run `benchwright evolve` in a copy of this folder. The models are simulated, so it is free.
name: animals
seeds: animals.csv
plugins: [word_set, word_lists]
read: {kind: word_set}

models:
  strong: {model: mock/0.9}
  middling: {model: mock/0.7}
  weak: {model: mock/0.5}
roles: {judges: [strong]}

evolution:
  operators: [longer_list]
  checks: [repeated_word]
  rounds: 2
