"""The only room that infers who rated what. It proposes a layout, or asks where two fit.

Evidence counts in this order: settings, a tool's signature, structure, content, and names last.
"""
