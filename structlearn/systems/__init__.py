from structlearn.systems.system import System
