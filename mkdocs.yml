site_name: evenface
site_description: Audit face verification for bias, measure what embeddings leak, and mitigate both.
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions:
  - tables
  - pymdownx.superfences
  - toc: { permalink: true }
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - Tutorials:
      - audit-scores.md
      - audit-photos.md
      - fix-and-deploy.md
      - read-the-report.md
      - gallery.md
      - build-a-test-set.md
  - Reference:
      - gate.md
      - methods.md
      - mitigations.md
      - comparison.md
      - privacy.md
      - photos.md
      - formats.md
      - large-audits.md
      - python.md
      - benchmarks.md
      - paper.md
