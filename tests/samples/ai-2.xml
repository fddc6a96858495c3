<?xml version="1.0" encoding="utf-8"?>
<rlnotes-ai format_version="2" game="sticks" players="2" games="300">
 <options alpha="0.5" gamma="0.9" win="1.0" loss="-1.0" draw="0.0" curiosity="0.5" markdown="0.3" markdown_form="log" target="max" interpolate="False" persist="True" />
 <substate name="left &lt;&amp;&gt;" />
 <action name="take 1" />
 <action name="take 2" />
 <state id="0" visits="300" substates="10" possible="0 1">
  <used action="0" uses="297" q="0.6560999999999997">
   <then state="9" times="157" />
   <then state="1" times="140" />
  </used>
  <used action="1" uses="3" q="-0.7188117784828552">
   <then state="2" times="3" />
  </used>
 </state>
 <state id="1" visits="143" substates="8" possible="0 1">
  <used action="0" uses="2" q="-0.7188117784828552">
   <then state="2" times="2" />
   <after state="0" action="0" />
  </used>
  <used action="1" uses="141" q="0.7289999999999998">
   <then state="3" times="96" />
   <then state="10" times="45" />
   <after state="0" action="0" />
  </used>
 </state>
 <state id="2" visits="294" substates="6" possible="0 1">
  <used action="0" uses="151" q="-0.802740730108104">
   <then state="4" times="147" />
   <then state="10" times="4" />
   <after state="0" action="1" />
   <after state="8" action="1" />
   <after state="8" action="0" />
   <after state="1" action="0" />
  </used>
  <used action="1" uses="143" q="-0.8060822803265907">
   <then state="4" times="141" />
   <then state="5" times="2" />
   <after state="1" action="0" />
   <after state="8" action="0" />
   <after state="8" action="1" />
   <after state="0" action="1" />
  </used>
 </state>
 <state id="3" visits="157" substates="5" possible="0 1">
  <used action="0" uses="6" q="-0.40499999692415867">
   <then state="5" times="2" />
   <then state="4" times="4" />
   <after state="8" action="1" />
   <after state="1" action="1" />
   <after state="9" action="0" />
  </used>
  <used action="1" uses="151" q="0.8099999999999998">
   <then state="5" times="78" />
   <then state="11" times="73" />
   <after state="1" action="1" />
   <after state="9" action="0" />
   <after state="8" action="1" />
  </used>
 </state>
 <state id="4" visits="296" substates="3" possible="0 1">
  <used action="0" uses="148" q="-0.8999999999999999">
   <then state="6" times="148" />
   <after state="2" action="0" />
   <after state="3" action="0" />
   <after state="9" action="1" />
   <after state="2" action="1" />
  </used>
  <used action="1" uses="148" q="-0.8999999999999999">
   <then state="6" times="148" />
   <after state="2" action="1" />
   <after state="2" action="0" />
   <after state="3" action="0" />
  </used>
 </state>
 <state id="5" visits="152" substates="2" possible="0 1">
  <used action="0" uses="1" q="-0.8999999999999999">
   <then state="6" times="1" />
   <after state="3" action="0" />
  </used>
  <used action="1" uses="151" q="0.8999999999999999">
   <then state="7" times="151" />
   <after state="3" action="1" />
   <after state="3" action="0" />
   <after state="10" action="0" />
   <after state="2" action="1" />
  </used>
 </state>
 <state id="6" visits="300" substates="0" end="loss">
  <used action="-1" uses="300" q="-1.0">
   <after state="4" action="0" />
   <after state="5" action="0" />
   <after state="4" action="1" />
   <after state="10" action="1" />
  </used>
 </state>
 <state id="7" visits="300" substates="0" end="win">
  <used action="-1" uses="300" q="1.0">
   <after state="5" action="1" />
   <after state="11" action="0" />
  </used>
 </state>
 <state id="8" visits="297" substates="9" possible="0 1">
  <used action="0" uses="140" q="-0.7146920508889907">
   <then state="9" times="2" />
   <then state="2" times="138" />
  </used>
  <used action="1" uses="157" q="-0.7045128023378993">
   <then state="3" times="6" />
   <then state="2" times="151" />
  </used>
 </state>
 <state id="9" visits="159" substates="7" possible="0 1">
  <used action="0" uses="153" q="0.7289999999999998">
   <then state="10" times="98" />
   <then state="3" times="55" />
   <after state="8" action="0" />
   <after state="0" action="0" />
  </used>
  <used action="1" uses="6" q="-0.22624055596133566">
   <then state="10" times="2" />
   <then state="4" times="4" />
   <after state="0" action="0" />
  </used>
 </state>
 <state id="10" visits="149" substates="4" possible="0 1">
  <used action="0" uses="145" q="0.8099999999999998">
   <then state="11" times="75" />
   <then state="5" times="70" />
   <after state="9" action="0" />
   <after state="1" action="1" />
   <after state="2" action="0" />
  </used>
  <used action="1" uses="4" q="-0.60515448581117">
   <then state="11" times="1" />
   <then state="6" times="3" />
   <after state="9" action="1" />
   <after state="9" action="0" />
  </used>
 </state>
 <state id="11" visits="149" substates="1" possible="0">
  <used action="0" uses="149" q="0.8999999999999999">
   <then state="7" times="149" />
   <after state="10" action="1" />
   <after state="10" action="0" />
   <after state="3" action="1" />
  </used>
 </state>
</rlnotes-ai>
