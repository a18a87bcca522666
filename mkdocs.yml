site_name: raterfuse
strict: true
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another host
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_source: false
            show_root_heading: true
            show_root_full_path: false
            inherited_members: true
            docstring_options:
              warn_missing_types: false
              warn_unknown_params: false
nav:
  - index.md
  - install.md
  - Tutorials:
      - tutorials/gold-standard.md
      - tutorials/sweep.md
      - tutorials/study.md
  - Reference:
      - files.md
      - check.md
      - results.md
      - consensus.md
      - methods.md
      - sweeps.md
      - prediction.md
      - report.md
      - studio.md
      - rating-tools.md
      - crowd.md
      - stress-paper.md
      - affectrank.md
      - python.md
  - Evidence:
      - evidence/fusion.md
      - evidence/checking.md
      - evidence/reading.md
      - evidence/sweeps.md
      - evidence/prediction.md
      - evidence/studio.md
      - evidence/report.md
  - glossary.md
  - citing.md
