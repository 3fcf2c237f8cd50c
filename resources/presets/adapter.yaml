# The Patina model card's design: Qwen3-8B learns from 1,200 Victorian books that DeepSeek has modernised, and
# violet-1b4 judges it on 600 paragraphs of WikiText. It needs a GPU. docs/adapter-evaluation.md explains the table.
# Copy it, make the changes marked CHANGE, and run `estimate` before `adapter`.

corpora:
  - {name: reference, counts: resources/reference}

models:
  - {name: qwen3, backend: transformers, model: Qwen/Qwen3-8B, precision: nf4}
  - {name: violet, backend: transformers, model: zakarth/violet-1b4}
  # CHANGE `model` to a name that DeepSeek serves now, and set DEEPSEEK_API_KEY.
  # Add `input_price` and `output_price` to see the cost in the estimate.
  - {name: deepseek, backend: server, dialect: deepseek, model: deepseek-flash, concurrency: 64}

# CHANGE to what you will spend. At 0, the run stops before it buys anything.
budget: {max_tokens: 0}

# The scale. Add the period study's `conditions` and `workflows` to compare the adapter with its prompts.
period:
  calibration:
    period: {groups: [c19], years: [1837, 1901], label: Victorian}
    modern: {groups: [contemporary], label: Contemporary}

adapter:
  style: Victorian
  base: qwen3
  corpora:
    # CHANGE to your copy of PG-19: the folder with metadata.csv and train/.
    - {name: pg19, folder: resources/presets/example_pg19}
  books: {years: [1837, 1901], max_books: 1200}
  targets: {prose: 58730, verse: 6999}
  modernising: {model: deepseek}
  training: {precision: nf4, rank: 32, alpha: 32, epochs: 1}
  ablation: true
  dpo: {}
  rewriting:
    # The model card's procedure: whole paragraphs, and 16 free samples of each.
    candidates: 16
    by_sentence: false
    keep_words: []
    sampling: {temperature: 1.0, top_p: 0.9, top_k: 40}
    # The checker is called from inside GPU jobs. If those nodes have no internet, set HTTPS_PROXY or `checker: qwen3`.
    facts: {checker: deepseek, entailment: {supported: 0.5, covered: 0.5}}
  evaluation:
    judge: {model: violet}
    inputs:
      corpora:
        # CHANGE to a folder with the files of raw WikiText-2, each renamed to end in .txt.
        - {name: wikitext, folder: resources/presets/example_wikitext}
      count: 600
    # The lexicon is the shipped one. For a list such as croqaz/vintage-words, give its file:
    # anachronisms: later_words.txt
