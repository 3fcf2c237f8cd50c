# The simulation paper's design: 2,300 complex and 1,500 basic chapters on the Batch API, against CONLIT's books.
# docs/simulation.md explains it. Copy it, make the four changes marked CHANGE, and run `estimate` before `simulation`.

corpora:
  # CHANGE to the folder of your own copies, each named as in the metadata's ID column, in any format.
  - name: conlit
    folder: resources/presets/example_books

# CHANGE each `model` that OpenAI has retired. Its dates are 2026-10-23 for GPT-3.5, 2026-12-11 for GPT-5 and
# 2027-01-14 for GPT-4.1. The last two lines stand for models that do not reason. Most of their successors do so by
# default, at a price: give them `effort: none`, or the lowest effort that they take.
# Add `input_price` and `output_price` to see the cost in the estimate.
models:
  - &reasoning {name: gpt-5, model: gpt-5-2025-08-07, backend: openai_batch, effort: medium, context_tokens: 128000}
  - {<<: *reasoning, name: gpt-5-mini, model: gpt-5-mini}
  - {<<: *reasoning, name: gpt-5-nano, model: gpt-5-nano}
  - {name: gpt-4.1, model: gpt-4.1, backend: openai_batch, context_tokens: 128000}
  - {name: gpt-3.5-turbo, model: gpt-3.5-turbo, backend: openai_batch, context_tokens: 16000}

# CHANGE to what you will spend. At 0, the run stops before it buys anything.
budget: {max_tokens: 0}

simulation:
  corpora: [conlit]
  # CHANGE to your copy of CONLIT_META.csv.
  metadata: resources/presets/example_metadata.csv
  genres:
    - {name: PW, kind: literary, aim: It should be good enough to be shortlisted for a major literary prize.}
    - {name: SF, kind: science fiction, aim: It should be good enough to win over readers who know the genre well.}
    - {name: MY, kind: mystery, aim: It should be good enough to win over readers who know the genre well.}
  biographies: {model: gpt-5, guesser: gpt-4.1, year: 2010, words: 100}
  design:
    # 1,200 dated and 200 undated prize chapters, and 450 in each of the other genres.
    - prompt: complex
      genres: [PW]
      models: [gpt-5]
      years: [2005, 2006, 2007, 2008, 2009, 2010, 2011, 2012, 2013, 2014, 2015, 2016]
      chapters: 100
    - {prompt: complex, genres: [PW], models: [gpt-5], chapters: 200}
    - {prompt: complex, genres: [SF, MY], models: [gpt-5], chapters: 450}
    # 100 for each genre and model. GPT-3.5 takes a lower cap on its replies.
    - &basic
      prompt: basic
      style: basic
      genres: [PW, SF, MY]
      models: [gpt-5, gpt-5-mini, gpt-5-nano, gpt-4.1]
      chapters: 100
    - {<<: *basic, models: [gpt-3.5-turbo], max_tokens: 4000}
    # What the paper proposes and did not run:
    # - prompt: parts
    #   genres: [PW]
    #   models: [gpt-5]
    #   years: [2010]
    #   chapters: 100
    #   ablate: [system, biography, year, length, aim, plan]
    # - prompt: migration
    #   genres: [PW]
    #   models: [gpt-5]
    #   chapters: 100
    #   events:
    #     - {name: emigrated, text: At twenty you left your country for good.}
    #     - {name: stayed, text: At twenty you chose to stay in the country of your birth.}
  embedding: {model: Qwen/Qwen3-Embedding-8B, chunk_tokens: 32000, precision: bf16}
  comparisons: {split_year: 2011}
  lexical: {background: [FIC]}
