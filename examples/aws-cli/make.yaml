name: make
description: For the driver in ../make_driver.rs.

program: {make: .}

scenarios:
  - name: make is killed
    steps:
      - do: create
        interrupt: {call: CreateVpc, signal: kill}
    expect:
      leaks: {vpc: 1}
