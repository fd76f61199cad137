*** Comments ***
SPDX-License-Identifier: Apache-2.0

*** Settings ***
Resource        hopseal.resource
Suite Setup     Run Scenario    ${SCENARIOS}/house7.yaml

*** Test Cases ***
The Garden Is Three Hops Away
    Parent Should Be    garden    kitchen
    Parent Should Be    kitchen    hall
    Parent Should Be    hall    sink

Readings Arrive Although A Router Reboots
    Delivery Should Be At Least    99

The Leaf Sleeps And Still Changes Its Key
    ${leaf} =    Get Node    garden
    Should Be True    ${leaf.radio_on_fraction} < 0.05
    Link To Parent Should Have Had Keys    garden    at_least=3

The Tag Raises Its Power As It Is Carried Away
    ${tag} =    Get Node    tag
    ${levels} =    Get Events    tag    power
    Should Be True    ${tag.tx_dbm} > min(level["dbm"] for level in ${levels})
