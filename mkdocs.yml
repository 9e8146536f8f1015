site_name: factorscope
theme:
  name: readthedocs
  highlightjs: false
hooks: [docs/show_examples.py]
exclude_docs: "*.py*"
extra_css: [output.css]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            show_source: false
            show_root_heading: true
            show_root_full_path: false
            heading_level: 3
nav:
  - Quick start: index.md
  - Guides: [workbench.md, data.md, exploring.md, hierarchies.md, scales.md, outcomes.md, subjects.md, designs.md, models.md, groups.md, exporting.md, teaching.md]
  - Reference: [methods.md, from-r.md, performance.md, api.md, architecture.md]
