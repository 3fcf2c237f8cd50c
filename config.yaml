# The starter study. It runs on two cores and 12 GB of memory, and buys nothing.
# In resources/presets, small.yaml needs less memory, and longer.yaml gives all three studies more text.
# docs/config.md describes every setting. Paths start from the folder that the study runs in.

corpora:
  # Counts of human novels from 1712 to 2025, in the six groups that `labels` lists first.
  - name: reference
    counts: resources/reference
  # Counts of stories by 24 large models, and of Gemini's imitations of Dickens and Austen, to set on the map.
  - name: large_models
    counts: resources/large_models
  # A few real books, read and parsed here. Those that are in the reference too are left out as duplicates.
  # For your own, write `folder: my_books`.
  - name: books
    package: resources/starter/novels.toml
  # Samples of fiction from 1961, in five genres.
  - name: genres
    package: resources/starter/genres.toml

# What figures and the report call each group and workflow.
labels:
  c18: Eighteenth century
  c19: Nineteenth century
  early20: Early twentieth century
  midcentury: Mid-century
  modern_historical: Modern historical
  contemporary: Contemporary
  large_models: Large models
  classics: Edgeworth and Melville
  chesterton: Chesterton
  genres: Fiction of 1961
  planned: SmolLM2-360M from a plan
  paired: SmolLM3-3B
  chunked: SmolLM2-135M in chunks

models:
  - name: smol3b
    backend: transformers
    model: HuggingFaceTB/SmolLM3-3B
  - name: smol135
    backend: transformers
    model: HuggingFaceTB/SmolLM2-135M-Instruct
  - name: smol360
    backend: transformers
    model: HuggingFaceTB/SmolLM2-360M-Instruct

period:
  # Position 1 is the mean author of `period`, and 0 the mean author of `modern`.
  calibration:
    period: {groups: [c19], label: Nineteenth century}
    modern: {groups: [contemporary], label: Contemporary}

  # Other calibrations, to see whether a finding depends on the first.
  variants:
    - name: all_modern
      modern: {groups: [contemporary, modern_historical]}
    - name: modern_historical
      modern: {groups: [modern_historical]}
    - name: victorian
      period: {groups: [c19], years: [1837, 1900]}
    - name: victorian_all_modern
      period: {groups: [c19], years: [1837, 1900]}
      modern: {groups: [contemporary, modern_historical]}
    - name: victorian_modern_historical
      period: {groups: [c19], years: [1837, 1900]}
      modern: {groups: [modern_historical]}
    - {name: function_words, families: [function_words]}
    - {name: parts_of_speech, families: [parts_of_speech]}
    - {name: syntax, families: [syntax]}
    - {name: narration, narration_only: true}
    - {name: no_pronouns, personal_pronouns: false}

  conditions:
    - name: victorian
      label: Victorian
      prompts: [resources/prompts/conditions/victorian.txt]
    - name: zero_style
      label: Zero-Style
      prompts: [resources/prompts/conditions/zero_style.txt]
  control: zero_style

  workflows:
    # The experiment: 14 stories, each written once under each condition. The first workflow is run and reported first.
    - name: paired
      model: smol3b
      strategy: paired
      sampling: {temperature: 0.7, top_p: 0.8, top_k: 20, repetition_penalty: 1.05}
      premise_count: 14
      chapters: 1
      words_per_chapter: 600
      tokens_per_word: 1.5
      continuations: 1
    # Miniatures of the other two strategies. Models this small show the steps, and do not follow a style instruction.
    - name: planned
      model: smol360
      strategy: chapters
      sampling: {temperature: 0.8, top_p: 0.95, repetition_penalty: 1.08}
      premise_count: 4
      chapters: 2
      words_per_chapter: 290
      note_words: 50
      tokens_per_word: 1.35
      min_length: 0.9
      continuations: 4
      retries: 3
      context_words: 150
    - name: chunked
      model: smol135
      strategy: chunked
      sampling: {temperature: 0.82, top_p: 0.92, top_k: 50, repetition_penalty: 1.08}
      premise_count: 4
      chapters: 2
      parts: 2
      words_per_chapter: 290
      note_words: 40
      tokens_per_word: 1.35
      min_length: 0.9
      continuations: 4
      retries: 3
      context_words: 50

# An adapter that a laptop trains in minutes, tried on a few paragraphs. resources/presets/rewriting.yaml tries the same
# adapter on a hundred, beside its variants, and resources/presets/adapter.yaml is a study of full size.
adapter:
  style: nineteenth-century
  base: smol360
  corpora:
    - {name: novels, package: resources/starter/novels.toml, groups: [classics]}
    - {name: verse, package: resources/starter/verse.toml}
  # This draw gives the adapter Austen, Edgeworth and Blake, and the judge Melville.
  books: {seed: 11}
  # Model-written pairs. The first table's targets are cut from the books.
  pairs:
    - {table: resources/pairs/novels.csv, count: 200, held_out: 12}
    - {table: resources/pairs/everyday.csv}
  # A few more are made here, to show the step. So small a model keeps the facts in few of them.
  targets: {prose: 6, verse: 1, judge: 3000, evaluation: 100, min_words: 20, max_words: 50}
  modernising: {sampling: {temperature: 0.4, top_p: 0.95}, held_out: 1, held_out_registers: 1, retries: 0}
  training: {precision: bf16, rank: 16, batch_size: 8, learning_rate: 0.0005, checkpoint_minutes: 1, share: true}
  rewriting:
    min_tokens: 40
    facts:
      # A smaller classifier than the default. results/adapter/gate.csv measures it.
      entailment: {model: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli, supported: 0.993, covered: 0.993}
  evaluation:
    judge:
      training:
        {vocabulary: 2048, layers: 2, width: 128, context_tokens: 128, batch_tokens: 1024, epochs: 2, learning_rate: 0.003}
    inputs:
      corpora: [{name: everyday, manifest: resources/paragraphs/manifest.csv}]
      count: 20
      min_words: 15
      max_words: 60
      period_compatible: false
    headed: 3
    join: {workflows: [paired], novels: 3}

simulation:
  corpora: [genres]
  genres:
    - {name: mystery, aim: It should set a puzzle that a reader has to see solved.}
    - {name: science fiction, aim: It should follow one bold idea into ordinary lives.}
  biographies: {model: smol135, guesser: smol360, year: 1961, words: 50, max_tokens: 90, per_genre: 5}
  # Chapters of a paragraph or two. resources/presets/simulation.yaml has the design at full size.
  design:
    - &complex
      prompt: complex
      genres: [mystery, science fiction]
      models: [smol135]
      chapters: 4
      words: 120
      max_tokens: 140
      sampling: {temperature: 0.8, top_p: 0.95, repetition_penalty: 1.08}
    - {<<: *complex, years: [1961]}
    - {<<: *complex, prompt: basic, style: basic, chapters: 5}
    # Pairs of chapters from one biography, with and without one event.
    - <<: *complex
      prompt: migration
      genres: [mystery]
      chapters: 5
      events:
        - {name: emigrated, text: At twenty you left your country for good.}
        - {name: stayed, text: At twenty you chose to stay where you were born.}
  min_words: 50
  embedding: {model: sentence-transformers/all-MiniLM-L6-v2, prefix: "{instruction} "}
  comparisons: {matched_tokens: [64], opening_tokens: [128, 1000]}
  lexical: {prior_words: 1000, min_count: 5}
