*** Comments ***
SPDX-License-Identifier: Apache-2.0

*** Settings ***
Resource        hopseal.resource
Suite Setup     Run Scenario    ${SCENARIOS}/slow3.yaml

*** Test Cases ***
Every Reading Arrives Once
    Every Reading Should Arrive Once

Keys Still Change After The Second Overflow Of The Clock
    Console Should Contain    early    "state":"updated"    after=1024
