# What `benchwright evolve` runs when there is no config: it needs no key, only two cores and about 4 GB.
name: example
seeds: word_problems.jsonl

models:
  smol-360m: {model: local/HuggingFaceTB/SmolLM2-360M-Instruct, max_explanation: 60}
  smol-1.7b: {model: local/HuggingFaceTB/SmolLM2-1.7B-Instruct}

roles: {generator: smol-360m, judges: [smol-360m]}

# Models this small cannot write a program, so the new items are chains of seeds, whose keys are computed.
evolution:
  operators: [chain]
  max_level: 2
  draws: 1

solver:
  max_tokens: 96
  examples:
    - question: Tom has 3 bags of 4 pens. How many pens does he have?
      reply: "3 * 4 = 12\nAnswer: 12"
    - question: |-
        Part 1. Mia has 30 beads and loses 11. How many beads are left?
        Part 2. A boat brings in [your answer to part 1, plus 6] crabs and then 14 more. How many crabs is that?
        Solve the parts in order. What is the answer to part 2?
      reply: "Part 1: 30 - 11 = 19\nPart 2: 19 + 6 = 25, and 25 + 14 = 39\nAnswer: 39"
