"""The wire side: scim2-server speaks the protocol, and these modules tell it what is stored and where."""
