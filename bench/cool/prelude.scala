// Put in front of a Cool 2020 program, this makes it a Scala 2.11 program whose main class is CoolMain.
// It covers what a correct run needs; its abort messages are not those of Cool.

final class ArrayAny(size: Int) {
  private[this] val items = new Array[Any](size)
  def length(): Int = items.length
  def get(index: Int): Any = items(index)
  def set(index: Int, value: Any): Unit = items(index) = value
}

class IO() {
  def out_string(value: String): Unit = CoolMain.out.print(value)
  def out_int(value: Int): Unit = CoolMain.out.print(value)
  def out_nl(): Unit = CoolMain.out.print('\n')
  def in_string(): String = {
    CoolMain.out.flush()
    val line = CoolMain.in.readLine()
    if (line == null) "" else line
  }
  def in_int(): Int = {
    val line = in_string()
    if (line.isEmpty) 0 else Integer.parseInt(line)
  }
}

object CoolMain {
  import java.io._
  val out = new PrintWriter(new BufferedWriter(new OutputStreamWriter(System.out, "UTF-8")))
  lazy val in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"))
  def abort(): Nothing = throw new RuntimeException("abort")
  def main(args: Array[String]): Unit = try new Main() finally out.flush()
}

import CoolMain.abort

