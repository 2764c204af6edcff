metadata: { name: feature }
skills: [testing]
steps:
  - { id: build, skills: [frontend] }
  - { id: check, skills: [review, security] }
