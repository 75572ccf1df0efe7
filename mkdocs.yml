site_name: pyshmem
site_dir: build/site
theme: readthedocs
strict: true
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
nav:
  - Start: [index.md, tutorial.md, glossary.md]
  - Guides: [cpp.md, compat.md, testing.md, debugging.md, races.md, timeline.md, ci.md]
  - Reference:
      [command-line.md, ordering.md, hardware-rules.md, shmem.md, ascend-c.md, front-ends.md, ops.md, api.md]
  - Internals: [architecture.md, benchmarks.md]
