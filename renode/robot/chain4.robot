*** Comments ***
SPDX-License-Identifier: Apache-2.0

*** Settings ***
Resource        hopseal.resource
Suite Setup     Run Scenario    ${SCENARIOS}/chain4.yaml

*** Test Cases ***
The Chain Forms
    Parent Should Be    near    sink
    Parent Should Be    middle    near
    Parent Should Be    far    middle

Readings Cross Three Hops
    Delivery Should Be At Least    95    far

Every Link Changes Its Key
    FOR    ${name}    IN    near    middle    far
        Link To Parent Should Have Had Keys    ${name}    at_least=4
    END
