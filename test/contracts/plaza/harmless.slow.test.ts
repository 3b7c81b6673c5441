import { testHarmless } from "../harmless.js";

testHarmless("plaza");
