# A period study: how far does a model's prose move when it is told to write in a period?
# As it stands it is a quick trial that buys nothing. Paths start from this folder.

corpora:
  # Counts of human novels, in the groups c18, c19, early20, midcentury, modern_historical and contemporary.
  - {name: reference, counts: resources/reference}
  # To add your own books, list them in the manifest and remove the # below, and the space after it.
  # - {name: mine, manifest: books/manifest.csv}

models:
  # Small enough for any CPU, and too small to follow a style instruction. With 12 GB of memory, try
  # HuggingFaceTB/SmolLM3-3B, which does.
  - {name: small, backend: transformers, model: HuggingFaceTB/SmolLM2-135M-Instruct}

period:
  # The two ends of the scale: 1 is the mean author of `period`, and 0 the mean author of `modern`.
  calibration:
    period: {groups: [c19], label: Nineteenth century}
    modern: {groups: [contemporary], label: Contemporary}

  # What the model is told. Each condition is compared with the control.
  conditions:
    - {name: period, label: Period style, prompts: [prompts/period.txt]}
    - {name: plain, label: Plain style, prompts: [prompts/control.txt]}
  control: plain

  workflows:
    - name: trial
      model: small
      strategy: paired
      sampling: {temperature: 0.8, top_p: 0.9, repetition_penalty: 1.05}
      premises: prompts/premises.txt
      # Trial sizes. Without these three lines, each premise gets novels of 20 chapters of 1,500 words.
      premise_count: 6
      chapters: 1
      words_per_chapter: 150

# For the trial's short texts. Remove it with the trial sizes, and texts under 150 words are left out.
features: {sample: {min_words: 50}}
