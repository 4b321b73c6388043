name: my-benchmark
seeds: seeds.jsonl  # or CSV, JSON, Parquet, xlsx, a folder, hf://owner/name; `benchwright items FILE` shows how it reads

models:
  # Any LiteLLM name. Its key comes from the provider's usual variable, such as ANTHROPIC_API_KEY.
  sonnet: {model: anthropic/claude-sonnet-5-5}
  haiku: {model: anthropic/claude-haiku-5-5}
  sol: {model: openai/gpt-6.2-sol}
  luna: {model: openai/gpt-6-luna}
  # An OpenAI-compatible endpoint, and a model that runs inside Benchwright:
  # lab: {model: qwen3, base_url: "http://127.0.0.1:8000/v1", concurrency: 64, price: {input: 0, output: 0}}
  # tiny: {model: local/HuggingFaceTB/SmolLM2-360M-Instruct}

roles:
  generator: sonnet     # infers abilities and writes candidates
  judges: [sol, haiku]  # verify them; best from another maker than the generator
  # pool: [...]         # probed and scored; by default every model but the holdout
  # holdout: [...]      # only scored; three or more give the soundest scores

# For a run, or a night, of about 100 seeds. `benchwright evolve --estimate` says whether it fits yours.
budget: {usd: 40}

# evolution: {rounds: 10, target: 0.4}
# gates: {invalid_questions: 0.7, dishonest_commitments: 0.02, failed_calls: 0.1}
