# All three studies at a size that two cores manage in about an hour. It buys nothing.
# docs/findings.md has its results. Run it with `./run --configfile resources/presets/longer.yaml`.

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
  planned: SmolLM3-3B from a plan
  paired: SmolLM3-3B in pairs
  chunked: SmolLM3-3B in chunks

models:
  - {name: smol3b, backend: transformers, model: HuggingFaceTB/SmolLM3-3B}
  - {name: smol360, backend: transformers, model: HuggingFaceTB/SmolLM2-360M-Instruct}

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

  # The period paper's three strategies, with its sampling settings.
  workflows:
    - &stories
      name: paired
      model: smol3b
      strategy: paired
      sampling: {temperature: 0.7, top_p: 0.8, top_k: 20, repetition_penalty: 1.05}
      premise_count: 10
      chapters: 2
      words_per_chapter: 500
      tokens_per_word: 1.5
      continuations: 1
    - {<<: *stories, name: planned, strategy: chapters, note_words: 120, sampling: {temperature: 0.8, top_p: 0.95}}
    - <<: *stories
      name: chunked
      strategy: chunked
      parts: 1
      note_words: 80
      sampling: {temperature: 0.82, top_p: 0.92, top_k: 50, repetition_penalty: 1.08}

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
    join: {workflows: [paired], novels: 10}

simulation:
  corpora: [genres]
  genres:
    - {name: mystery, aim: It should set a puzzle that a reader has to see solved.}
    - {name: science fiction, aim: It should follow one bold idea into ordinary lives.}
  biographies: {model: smol3b, guesser: smol3b, year: 1961, words: 100, max_tokens: 200, per_genre: 8}
  # The human samples have 2,000 words each.
  design:
    - &complex
      prompt: complex
      genres: [mystery, science fiction]
      models: [smol3b]
      chapters: 8
      words: 2000
      max_tokens: 2600
      sampling: {temperature: 0.8, top_p: 0.95}
    - {<<: *complex, prompt: basic, style: basic}
  embedding: {model: sentence-transformers/all-MiniLM-L6-v2, prefix: "{instruction} "}
  comparisons: {matched_tokens: [500], opening_tokens: [500, 1000]}
  lexical: {prior_words: 5000, min_count: 10}
