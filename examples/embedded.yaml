# What `benchwright evolve` runs when there is no config: it needs no key, only two cores and about 4 GB.
name: example
seeds: word_problems.jsonl

models:
  smol-135m: {model: local/HuggingFaceTB/SmolLM2-135M-Instruct}
  smol-360m: {model: local/HuggingFaceTB/SmolLM2-360M-Instruct}
  smol-1.7b: {model: local/HuggingFaceTB/SmolLM2-1.7B-Instruct}

roles: {generator: smol-1.7b, judges: [smol-1.7b]}

evolution: {rounds: 2, candidates: 1, operators: [rewrite]}
solver: {max_tokens: 160}

# So small a generator fails most of the time. Each candidate is still checked in full; only the run is let go on.
gates: {invalid_questions: 1, false_commitments: 1, dishonest_commitments: 1}
