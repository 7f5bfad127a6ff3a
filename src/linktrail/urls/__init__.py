"""Links as text: parsing, finding, unwrapping and cleaning. Nothing here touches the network."""
