site_name: evenface
site_description: Audit face verification for bias, measure what embeddings leak, and mitigate both.
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions:
  - def_list
  - tables
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }
extra_css: [extra.css]
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            filters: ["!^_"]
            heading_level: 3
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - Guides:
      - audit.md
      - inputs.md
      - photos.md
      - gate.md
      - diagnose.md
      - mitigate.md
      - privacy.md
      - gallery.md
      - dataset.md
  - Background:
      - methods.md
      - evidence.md
  - Reference:
      - commands.md
      - python.md
