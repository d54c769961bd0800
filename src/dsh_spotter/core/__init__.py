"""Events, decisions, the session view, the supervisor protocol, ports and the engine. No I/O."""
