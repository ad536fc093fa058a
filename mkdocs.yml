site_name: wearaudit
site_description: Measure who could be picked out of wearable data before you share it
use_directory_urls: false  # so that the site opens from a folder too
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false  # it is fetched from another site; Pygments does its job
extra_css: [site/style.css]
exclude_docs: site/*.py
hooks: [docs/site/hooks.py]
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md, src]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            docstring_section_style: list
            heading_level: 3
            inherited_members: true
            members_order: __all__
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_signature_annotations: true
            show_source: false

nav:
  - Home: index.md
  - From an export to a release:
      - tutorial.md
      - auditing.md
      - signals.md
      - deciding.md
      - protecting.md
      - synthesis.md
      - real-records.md
      - releases.md
  - A release made elsewhere:
      - verifying.md
  - Reading a report:
      - reports.md
      - utility.md
  - Your data:
      - formats.md
      - exports.md
      - vendors.md
      - codebook.md
      - identifiers.md
      - scale.md
  - Reference:
      - commands.md
      - functions.md
      - api.md
      - glossary.md
      - CHANGELOG.md
  - Method:
      - method.md
      - benchmarks.md
      - screening.md
      - pulse-and-eda.md
      - gestures.md
  - Papers:
      - fitness-paper.md
      - tables/fitness.md
      - physiogait.md
      - tables/physiogait.md
      - tables/physiogait-training.md
  - Developing:
      - extending.md
      - architecture.md
      - CONTRIBUTING.md
