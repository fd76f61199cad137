*** Comments ***
SPDX-License-Identifier: Apache-2.0

*** Settings ***
Resource        hopseal.resource
Suite Setup     Run Scenario    ${SCENARIOS}/star5.yaml

*** Test Cases ***
Every Reading Arrives Once
    Every Reading Should Arrive Once

A Near Node Sends With Less Power Than A Far One
    ${near} =    Get Node    near
    ${far} =    Get Node    far
    Should Be True    ${near.tx_dbm} < ${far.tx_dbm}

A Stranger Is Kept Out
    ${stranger} =    Get Node    stranger
    Should Be True    ${stranger.made} > 0
    Console Should Not Contain    sink    "event":"reading","from":"${stranger.eui64}"
    Console Should Not Contain    stranger    "state":"up"

A Rebooted Node Comes Back
    Console Should Contain    middle    "state":"up"    after=50    before=60
