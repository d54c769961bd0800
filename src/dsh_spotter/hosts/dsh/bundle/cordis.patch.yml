- insert:
    - id: spotter
      name: dsh-spotter
