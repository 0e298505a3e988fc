"""Models of an object's pose in the hand. Poses are ``hand_T_object`` as xyz + xyzw, unless named."""
