version: 1
name: destroy-interrupted
description: >
  Terraform 0.7 to 0.11 could break half-way through a destroy, mostly at the internet gateway, and then fail
  every later one because modules referred to what was already gone. These scenarios keep that from coming back.

program: {terraform: programs/stack}

scenarios:
  - name: the detach is blocked for a while
    steps:
      - do: create
      - do: destroy
        faults:
          - call: DetachInternetGateway
            inject: error
            code: DependencyViolation
            message: Network has some mapped public address(es).
            times: 3

  - name: the gateway vanishes in mid-detach
    steps:
      - do: create
      - do: destroy
        faults:
          - {call: DetachInternetGateway, inject: error_after, code: InvalidInternetGatewayID.NotFound}
          - {call: DeleteInternetGateway, inject: error_after, code: InvalidInternetGatewayID.NotFound}

  - name: an error in mid-destroy, then destroy again
    steps:
      - do: create
      - do: destroy
        faults:
          - {call: DeleteSubnet, inject: error, code: UnauthorizedOperation}
        expect: {outcome: failure}
      - do: destroy

  - name: destroy first, and destroy twice
    steps:
      - do: destroy
        expect: {calls: {"Delete*": 0}}
      - do: create
      - do: destroy
      - do: destroy
        expect: {calls: {"Delete*": 0}}

  - name: a targeted destroy, then the rest
    steps:
      - do: create
      - do: destroy
        only: [module.nat]
        expect: {calls: {TerminateInstances: 1, DeleteVpc: 0}}
      - do: destroy
