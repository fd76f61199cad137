*** Comments ***
SPDX-License-Identifier: Apache-2.0

*** Settings ***
Library     hopseal.keywords.Network    firmware=${FIRMWARE}    engine=${ENGINE}

*** Variables ***
${FIRMWARE}     ${EMPTY}
${ENGINE}       renode
${SCENARIOS}    ${CURDIR}/../scenarios

*** Keywords ***
Every Reading Should Arrive Once
    [Documentation]    But for those that their own node's reboot destroyed.
    ${summary} =    Get Summary
    VAR    ${readings}    ${summary.readings}
    Should Be True    ${readings.made} > 0
    Should Be True    ${readings.delivered} + ${readings.destroyed} == ${readings.made}
    Should Be Equal As Integers    ${readings.duplicates}    0

Link To Parent Should Have Had Keys
    [Arguments]    ${name}    ${at_least}
    ${node} =    Get Node    ${name}
    Should Be True    ${node.keys} >= ${at_least}
