<?xml version="1.0" encoding="UTF-8"?>
<BIF VERSION="0.3">
<NETWORK>
<NAME>unknown</NAME>
<VARIABLE TYPE="nature">
  <NAME>the effect</NAME>
  <OUTCOME>&lt;5</OUTCOME>
  <OUTCOME>a b</OUTCOME>
  <PROPERTY>position = (30, 90)</PROPERTY>
  <PROPERTY>description = 5%22 %2850%%29%3B x</PROPERTY>
  <PROPERTY>comment = a%0Ab%5Cc</PROPERTY>
  <PROPERTY>submodel = a%2Fb/c</PROPERTY>
</VARIABLE>
<VARIABLE TYPE="nature">
  <NAME>año</NAME>
  <OUTCOME>no</OUTCOME>
  <OUTCOME>01</OUTCOME>
  <PROPERTY>position = (10, 20)</PROPERTY>
</VARIABLE>
<DEFINITION>
  <FOR>the effect</FOR>
  <GIVEN>año</GIVEN>
  <TABLE>0.1 0.9
    1.5e-7 0.99999985</TABLE>
</DEFINITION>
<DEFINITION>
  <FOR>año</FOR>
  <TABLE>0.25 0.75</TABLE>
</DEFINITION>
</NETWORK>
</BIF>
