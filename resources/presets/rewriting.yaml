# The starter's adapter on a hundred everyday paragraphs, beside a plain prompt, the one-register ablation and DPO.
# It runs on a laptop and buys nothing. docs/adapter-evaluation.md has its table.

corpora:
  - {name: reference, counts: resources/reference}

models:
  - {name: smol360, backend: transformers, model: HuggingFaceTB/SmolLM2-360M-Instruct}

period:
  calibration:
    period: {groups: [c19], label: Nineteenth century}
    modern: {groups: [contemporary], label: Contemporary}

adapter:
  style: nineteenth-century
  base: smol360
  corpora:
    - {name: novels, package: resources/starter/novels.toml, groups: [classics]}
    - {name: verse, package: resources/starter/verse.toml}
  books: {seed: 11}
  pairs:
    - {table: resources/pairs/novels.csv, count: 200, held_out: 12}
    - {table: resources/pairs/everyday.csv}
  targets: {prose: 6, verse: 1, judge: 3000, evaluation: 100, min_words: 20, max_words: 50}
  modernising: {sampling: {temperature: 0.4, top_p: 0.95}, held_out: 1, held_out_registers: 1, retries: 0}
  training: {precision: bf16, rank: 16, batch_size: 8, learning_rate: 0.0005, checkpoint_minutes: 1, share: true}
  ablation: true
  dpo: {learning_rate: 0.00005}
  rewriting:
    min_tokens: 40
    preferences: 60
    facts:
      entailment: {model: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli, supported: 0.993, covered: 0.993}
  evaluation:
    judge:
      training:
        {vocabulary: 2048, layers: 2, width: 128, context_tokens: 128, batch_tokens: 1024, epochs: 2, learning_rate: 0.003}
    inputs:
      corpora: [{name: everyday, manifest: resources/paragraphs/manifest.csv}]
      count: 100
      min_words: 15
      max_words: 60
      period_compatible: false
    headed: 0
