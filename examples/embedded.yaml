# What `benchwright evolve` runs when there is no config: it needs no key, only two cores and about 4 GB.
name: example
seeds: word_problems.jsonl

models:
  smol-135m: {model: local/HuggingFaceTB/SmolLM2-135M-Instruct}
  smol-360m: {model: local/HuggingFaceTB/SmolLM2-360M-Instruct}
  smol-1.7b: {model: local/HuggingFaceTB/SmolLM2-1.7B-Instruct}

roles: {generator: smol-1.7b, judges: [smol-1.7b]}

# Small models follow an example better than an instruction, and copy the seed unless they are given a setting.
evolution:
  rounds: 2
  candidates: 1
  operators: [rewrite]
  temperature: 0.3
  doubtful: never
  themes:
    - books in a library
    - apples at a fruit stall
    - kites in a toy shop
    - stamps at a post office
    - pencils in a classroom
    - goldfish in a pet shop
  examples:
    - original: A van holds 8 crates. How many crates do 3 vans hold?
      theme: eggs on a farm
      reply:
        question: A farmer has 6 hens. Each hen lays 4 eggs. He sells 5 of the eggs. How many eggs does he have left?
        solution: The hens lay 6 * 4 = 24 eggs. Then 24 - 5 = 19 are left.
        program: print(6 * 4 - 5)
        answer: "19"
    - original: Mia has 30 beads and loses 11. How many beads are left?
      theme: crabs in a harbour
      reply:
        question: A boat brings in 26 crabs. Another boat brings in 14 crabs. All the crabs go into boxes of 5. How many boxes are filled?
        solution: There are 26 + 14 = 40 crabs. They fill 40 / 5 = 8 boxes.
        program: print((26 + 14) / 5)
        answer: "8"
    - original: "Where do you keep milk cold?\nA. oven\nB. fridge\nC. drawer\nD. garden\nE. shoe"
      theme: trains at a station
      reply:
        question: A traveller wants to know when her train leaves. What should she look at?
        choices: [a menu, a mirror, a timetable, a suitcase, a bench]
        solution: Departure times are listed in a timetable.
        answer: a timetable

solver:
  max_tokens: 96
  examples:
    - question: Tom has 3 bags of 4 pens and loses 2. How many pens are left?
      reply: "3 * 4 = 12 pens, and 12 - 2 = 10.\nAnswer: 10"

# So small a generator fails most of the time. Each candidate is still checked in full; only the run is let go on.
gates: {invalid_questions: 1, false_commitments: 1, dishonest_commitments: 1}
